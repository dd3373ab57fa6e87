#!/bin/sh
# Fetches Debian's arm64 packages into a folder, with a private state for apt: the machine's own
# packages and architectures stay as they are, and it needs no root.
#
# arm64.sh libraries FOLDER    unpacks into FOLDER/root what the commands link with, and busybox
# arm64.sh kernel FOLDER       leaves the kernel in FOLDER/vmlinuz
# arm64.sh wrap FOLDER COPY    puts FOLDER's programs in COPY, each behind a script for qemu-user
set -eu

mkdir -p "$2"
folder=$(cd "$2" && pwd)
state=$folder/apt

apt_arm64() {
	command=$1
	shift
	"apt-$command" -q -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
		-o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
		-o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1 "$@"
}

update() {
	rm -rf "$state/archives"
	mkdir -p "$state/lists/partial" "$state/archives/partial"
	: >"$state/status"
	apt_arm64 get update >/dev/null
}

libraries() {
	update
	apt_arm64 get install -y --download-only --no-install-recommends \
		libyaml-dev libreadline-dev libcapstone-dev libelf-dev libstdc++6 busybox-static >/dev/null
	rm -rf "$folder/root"
	mkdir -p "$folder/root/usr/lib" "$folder/root/usr/bin"
	ln -s usr/lib usr/bin "$folder/root"
	for package in "$state"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$folder/root"
	done
	find "$folder/root" -lname '/*' | while read -r link; do
		ln -sfnr "$folder/root$(readlink "$link")" "$link"
	done
}

kernel() {
	update
	package=$(apt_arm64 cache depends linux-image-arm64 | sed -n 's/.*Depends: \(linux-image-\)/\1/p')
	(cd "$state/archives" && apt_arm64 get download "$package" >/dev/null)
	dpkg-deb --fsys-tarfile "$state"/archives/*.deb |
		tar -xO --wildcards './boot/vmlinuz-*' >"$folder/vmlinuz.part"
	mv "$folder/vmlinuz.part" "$folder/vmlinuz"
}

wrap() {
	rm -rf "$1"
	(cd "$folder" && find . \( -name root -o -name apt \) -prune -o -type f -perm -100 -print) |
		while read -r program; do
			mkdir -p "$(dirname "$1/$program")"
			cp "$folder/$program" "$1/$program.arm64"
			cat >"$1/$program" <<-EOF
				#!/bin/sh
				exec $(command -v qemu-aarch64) -L "$folder/root" -0 "\$0" "\$0.arm64" "\$@"
			EOF
			chmod +x "$1/$program"
		done
}

case $1 in
libraries) libraries ;;
kernel) kernel ;;
wrap) wrap "$3" ;;
*) echo "arm64.sh: libraries, kernel or wrap, not $1" >&2 && exit 2 ;;
esac
