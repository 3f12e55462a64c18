#!/bin/sh
# Unpack a Debian package into a folder, without root and without touching the system's own package lists.
set -eu
package=$1
target=$2

command -v apt-get >/dev/null || {
    echo "$package comes from Debian, and this system has no apt-get. Unpack it into $target yourself." >&2
    exit 1
}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/cache" "$(dirname "$target")"
apt() {
    apt-get -qq -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}
# An unrelated source may be down; the download says so if ours is.
apt update || true
(cd "$work" && apt download "$package")
rm -rf "$target.new"
dpkg-deb --extract "$work"/*.deb "$target.new"
mv "$target.new" "$target"
