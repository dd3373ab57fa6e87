#!/bin/sh
# Installs what the build and the tests need. --ci adds the linters, and the tools without which a
# few tests are skipped. --all also adds what `make test-all` needs. Other arguments are packages.
set -eu

packages="build-essential pkg-config libyaml-dev libreadline-dev libcapstone-dev libelf-dev
	python3 python3-numpy python3-yaml python3-onnx libonnx-testdata xxd bsdextrautils clang lld llvm
	libc6-arm64-cross u-boot-qemu"
for_ci="clang-format clang-tidy shellcheck flake8 mypy graphviz cmark-gfm mandoc zsh python3-jsonschema
	gdb-multiarch gcc-aarch64-linux-gnu libstdc++6-arm64-cross libasan8-arm64-cross
	libtsan2-arm64-cross"
for_pip="python3-pip python3-venv python3-build python3-setuptools python3-wheel python3-wheel-whl"
for_page="chromium chromium-driver firefox-esr python3-websocket"
case ${1-} in
--ci) packages="$packages $for_ci" && shift ;;
--all) packages="$packages $for_ci $for_pip python3-torchvision $for_page debhelper lintian" && shift ;;
esac
packages="$packages $*"

if ! command -v apt-get >/dev/null; then
	cat <<-EOF
		This is not Debian or Ubuntu, so nothing was installed. anekit needs a C11 compiler,
		GNU make, pkg-config, libyaml, readline, capstone and libelf. Its tests need Python 3.10,
		and skip what needs more: NumPy, xxd, clang, lld and the like.
		  Fedora, Asahi: sudo dnf install gcc make pkgconf libyaml-devel readline-devel \\
		                     capstone-devel elfutils-libelf-devel python3
		  Arch:          sudo pacman -S base-devel libyaml readline capstone libelf python
		  macOS:         brew install pkgconf libyaml capstone libelf
	EOF
	exit 0
fi

missing=
for package in $packages; do
	dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
		missing="$missing $package"
done
if [ -z "$missing" ]; then
	echo "All packages are installed."
	exit 0
fi

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		echo "There is no sudo here. As root, run: apt-get install$missing" >&2
		exit 1
	fi
}

as_root apt-get update
# shellcheck disable=SC2086 # one word for each package
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $missing
