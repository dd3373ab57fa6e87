#!/bin/sh
# Installs what the build and the tests need; with --lint, also what `make lint` needs.
# Any other arguments are more packages.
set -eu

build="build-essential pkg-config libyaml-dev libreadline-dev libcapstone-dev libelf-dev"
tests="python3 python3-numpy xxd bsdextrautils clang lld llvm libc6-arm64-cross u-boot-qemu"
packages="$build $tests"
if [ "${1-}" = --lint ]; then
	packages="$packages clang-format clang-tidy shellcheck flake8"
	shift
fi
packages="$packages $*"

if ! command -v apt-get >/dev/null; then
	cat <<-EOF
		This is not Debian or Ubuntu, so nothing was installed. anekit needs a C11 compiler,
		GNU make, pkg-config and libyaml; its tests need Python 3, xxd and hexdump,
		and one of them is skipped without NumPy.
		  Fedora, Asahi: sudo dnf install gcc make pkgconf libyaml-devel python3 xxd util-linux
		  Arch:          sudo pacman -S base-devel libyaml python tinyxxd
		  macOS:         brew install pkgconf libyaml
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
