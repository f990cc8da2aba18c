# Copies the root, or the disk that was booted, to a folder. The copy is the user's alone, and has
# no setuid bit, so that it is harmless and can be deleted like any other folder.
rm -rf "$1"
mkdir -p "$1"
if [ -e disk ]; then
    cp --sparse=always disk console "$1"
else
    tar -c --mode=u+rwX,ug-s,go-w -C root . | tar -x --no-same-owner -C "$1"
fi
