"""The variables that keep libraries' caches and temporary files out of the home folder."""

from pathlib import Path

FOLDERS = {
    "XDG_CACHE_HOME": "",
    "HF_HOME": "huggingface",
    "TORCH_HOME": "torch",
    "TORCH_EXTENSIONS_DIR": "torch_extensions",
    "TORCHINDUCTOR_CACHE_DIR": "torchinductor",
    "TRITON_CACHE_DIR": "triton",
    "CUDA_CACHE_PATH": "cuda",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "WANDB_CACHE_DIR": "wandb-cache",
    "WANDB_DATA_DIR": "wandb-data",
    "MPLCONFIGDIR": "matplotlib",
}
# A socket's path ends at 104 bytes on macOS, and Python's multiprocessing (so every DataLoader) adds 32 to TMPDIR.
LONGEST_TMPDIR = 70
SHORTER_TMPDIR = 'if [ -d /proc/$$/fd ]; then exec 9<"$TMPDIR"; TMPDIR=/proc/$$/fd/9; else TMPDIR=/tmp; fi; '


def variables(work: Path) -> dict[str, str]:
    """`work` exists, as W&B needs of the folder for its runs. Libraries make the rest."""
    return {name: str(work / "cache" / folder) for name, folder in FOLDERS.items()} | {"WANDB_DIR": str(work)}


def with_usable_tmpdir(command: str, tmpdir: Path) -> str:
    """Gives a long TMPDIR a short name that leaves nothing behind, or where there is no /proc gives it up."""
    return command if len(bytes(tmpdir)) <= LONGEST_TMPDIR else SHORTER_TMPDIR + command
