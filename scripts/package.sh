#!/usr/bin/env bash
# Packs a built program with its icon, licences and sample tables: package.sh PROGRAM FOLDER
set -euo pipefail
program=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
mkdir -p "$2"
downloads=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."

version=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml | head -n 1)
name=eventcloud-$version
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
folder=$scratch/$name
mkdir -p "$folder/font-licences"
cp -R README.md LICENSE docs screenshots sample-data "$folder"
find assets/fonts -type f ! -name '*.ttf' -exec cp {} "$folder/font-licences" \;

if [[ $program == *.exe ]]; then
    # The icon is inside the program.
    cp "$program" "$folder"
    (cd "$scratch" && 7z a -bso0 "$downloads/$name-windows.zip" "$name")
elif [ "$(uname)" = Darwin ]; then
    contents=$folder/EventCloud.app/Contents
    mkdir -p "$contents/MacOS" "$contents/Resources"
    cp "$program" "$contents/MacOS"
    cp assets/macos/eventcloud.icns "$contents/Resources"
    sed "s/@VERSION@/$version/" assets/macos/Info.plist > "$contents/Info.plist"
    # Apple's processors run only what is signed, if by nobody in particular.
    codesign --force --sign - "$folder/EventCloud.app"
    ditto -c -k --keepParent "$folder" "$downloads/$name-macos.zip"
else
    cp "$program" assets/eventcloud.desktop assets/eventcloud.svg "$folder"
    tar -czf "$downloads/$name-linux.tar.gz" -C "$scratch" "$name"
fi
