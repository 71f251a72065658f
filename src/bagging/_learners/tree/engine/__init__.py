"""The tree's kernels, one stage to a file. They see arrays only. `docs/engine.md` explains the design."""
