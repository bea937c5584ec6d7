"""The kernel of an i.MX6 board, made once from Debian's source as the manual tells a user to.

Its configuration is imx_v6_v7_defconfig and docs/kernel.config, and nothing else.
"""

import os
import shutil
import sys
from pathlib import Path

from foreign import BUILD, ROOT, TRIPLES, Archive, fresh_folder, is_current, run
from guest_images import DEVICE_TREE, Kernel

SOURCE = "linux-source-6.1"
DEFCONFIG = "imx_v6_v7_defconfig"
FRAGMENT = ROOT / "docs/kernel.config"


def requested_options() -> list[str]:
    return [line for line in FRAGMENT.read_text().splitlines()
            if line.startswith(("CONFIG_", "# CONFIG_"))]


def make(folder: Path, *arguments: str) -> None:
    run("make", "-C", folder / "source", f"O={folder}/objects", "ARCH=arm",
        f"CROSS_COMPILE={TRIPLES['armhf']}-", f"-j{os.cpu_count()}", *arguments)


def unpack_source(folder: Path) -> None:
    if (folder / "source").exists():
        return
    package = fresh_folder(folder / "package")
    Archive("armhf").unpack([SOURCE], package)
    run("tar", "--extract", "--file", package / f"usr/src/{SOURCE}.tar.xz", cwd=package)
    (package / SOURCE).rename(folder / "source")
    shutil.rmtree(package)


def configure(folder: Path) -> None:
    config = folder / "objects/.config"
    make(folder, DEFCONFIG)
    run(folder / "source/scripts/kconfig/merge_config.sh", "-m", config, FRAGMENT,
        cwd=config.parent)
    make(folder, "olddefconfig")
    present = config.read_text().splitlines()
    if lost := [option for option in requested_options() if option not in present]:
        sys.exit(f"{FRAGMENT} does not take effect on {DEFCONFIG}: {', '.join(lost)}. "
                 "Add what those options depend on.")


def make_nandsim(folder: Path) -> None:
    """As an external module, which leaves the kernel's configuration as it is."""
    module = fresh_folder(folder / "nandsim")
    shutil.copy(folder / "source/drivers/mtd/nand/raw/nandsim.c", module)
    (module / "Kbuild").write_text("obj-m := nandsim.o\n")
    make(folder, "modules_prepare")
    make(folder, f"M={module}", f"KBUILD_EXTRA_SYMBOLS={folder}/objects/vmlinux.symvers", "modules")
    run(f"{TRIPLES['armhf']}-strip", "--strip-debug", module / "nandsim.ko",
        "-o", fresh_folder(folder / "modules/nand") / "nandsim.ko")


def imx_kernel() -> Kernel:
    """The source and the objects stay, so that a change of the fragment compiles little."""
    folder = BUILD / "vm/armhf/imx6"
    recipe = str((SOURCE, DEFCONFIG, requested_options()))
    if not is_current(folder / "recipe", recipe):
        print("compiling the i.MX6 kernel, which takes about 40 minutes of one core",
              file=sys.stderr)
        unpack_source(folder)
        configure(folder)
        make(folder, "zImage", DEVICE_TREE)
        make_nandsim(folder)
        (folder / "recipe").write_text(recipe)
    boot = folder / "objects/arch/arm/boot"
    return Kernel(boot / "zImage", folder / "modules", boot / "dts" / DEVICE_TREE)
