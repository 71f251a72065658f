"""The figures in L. Breiman, "Bagging Predictors", Machine Learning 24, 123-140 (1996), as printed."""

_SINGLE_AND_BAGGED = {
    "classification": {
        "waveform": ("29.1 (0.2)", "19.3 (0.1)"),
        "heart": ("4.9 (0.2)", "2.8 (0.1)"),
        "breast_cancer": ("5.9 (0.3)", "3.7 (0.2)"),
        "ionosphere": ("11.2 (0.5)", "7.9 (0.4)"),
        "diabetes": ("25.3 (0.4)", "23.9 (0.4)"),
        "glass": ("30.4 (1.1)", "23.6 (0.9)"),
        "soybean": ("8.6 (0.4)", "6.8 (0.3)"),
    },
    "statlog": {
        "letters": ("12.6", "6.4"),
        "satellite": ("14.8", "10.3"),
        "shuttle": ("0.062", "0.014"),
        "dna": ("6.2", "5.0"),
    },
    "regression": {
        "boston": ("20.0 (1.0)", "11.6 (0.6)"),
        "ozone": ("23.9 (0.8)", "18.8 (0.6)"),
        "friedman1": ("11.4 (0.10)", "6.1 (0.06)"),
        "friedman2": ("31100 (300)", "22100 (100)"),
        "friedman3": ("0.0403 (0.0005)", "0.0242 (0.0003)"),
    },
    "subset": {"h=1": ("1.19", "1.18"), "h=3": ("1.49", "1.36"), "h=5": ("1.68", "1.45")},  # from a figure
    "probabilities": {"waveform": ("0.189", "0.124")},
    "neighbours": {
        "waveform": ("26.1", "26.1"),
        "breast_cancer": ("4.4", "4.4"),
        "ionosphere": ("36.5", "36.5"),
        "diabetes": ("29.3", "29.3"),
        "glass": ("30.1", "30.1"),
    },
}

REPLICATES = {10: "21.8", 25: "19.4", 50: "19.3", 100: "19.3"}

PRINTED = {
    **{
        (experiment, dataset, quantity): text
        for experiment, table in _SINGLE_AND_BAGGED.items()
        for dataset, pair in table.items()
        for quantity, text in zip(("single", "bagged"), pair, strict=True)
    },
    **{("subset", dataset, "crossover"): "24" for dataset in _SINGLE_AND_BAGGED["subset"]},
    **{("replicates", "waveform", str(size)): text for size, text in REPLICATES.items()},
    ("size", "waveform", "N"): "19.3 (0.1)",
}
"""By experiment, data set and quantity: the figure, with its standard error if the paper gives one."""
