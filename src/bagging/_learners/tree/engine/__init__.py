"""The tree's kernels, a folder for each job. They see arrays only. `docs/engine.md` explains the design."""
