"""How does an install get the detector's accelerator? This hatchling hook compiles it, or goes on without."""

import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "sitewarden/detect"
NAME = f"_accelerator{sysconfig.get_config_var('EXT_SUFFIX')}"


def compile_module(sources: Path, module: Path) -> str | None:
    """Why it failed, if it did."""
    linking = ["-bundle", "-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-shared"]
    command = [*shlex.split(os.environ.get("CC") or "cc"), "-O2", "-fPIC", "-fvisibility=hidden", *linking]
    command += [f"-I{sysconfig.get_path(name)}" for name in ("include", "platinclude")]
    try:
        done = subprocess.run([*command, *sorted(sources.glob("*.c")), "-o", module], capture_output=True, text=True)
    except OSError as error:
        return str(error)
    return (done.stderr or f"{command[0]} failed") if done.returncode else None


class AcceleratorHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        package = Path(self.root, "shared", PACKAGE)
        # Beside its place, so that it can be renamed over a module that a running process has loaded.
        self._scratch = tempfile.TemporaryDirectory(dir=package if version == "editable" else None)
        module = Path(self._scratch.name, NAME)
        if failure := compile_module(package / "c", module):
            self.app.display_warning(f"Without its accelerator, Sitewarden reads HTML more slowly: {failure}")
            if version == "editable":
                (package / NAME).unlink(missing_ok=True)
        elif version == "editable":
            module.replace(package / NAME)
        else:
            build_data["force_include"][str(module)] = f"{PACKAGE}/{NAME}"
            build_data |= {"pure_python": False, "infer_tag": True}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
