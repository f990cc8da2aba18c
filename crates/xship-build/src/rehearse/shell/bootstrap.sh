# Makes a small Debian in ./root. The arguments are the architecture, the suite and any mirror.
arch=$1
shift
mkdir tmp
TMPDIR=$PWD/tmp mmdebstrap --mode=root --variant=apt --include=mount --architectures="$arch" \
    --skip=check/qemu --aptopt='APT::Sandbox::User "root"' \
    --aptopt='Acquire::Languages "none"' --aptopt='Acquire::Retries "3"' \
    "$1" "$PWD/root" ${2:+"$2"}
