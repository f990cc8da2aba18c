#!/bin/sh
# Runs pkg-config on the sysroot. What a build script or a macro links runs on this machine, and so
# keeps this machine's libraries.
if [ -z "$XSHIP_PKG_CONFIG" ]; then
    echo "pkg-config is not installed on this machine" >&2
    exit 127
fi
case ${OUT_DIR:-/$XSHIP_SYSROOT_TARGET/} in
*/"$XSHIP_SYSROOT_TARGET"/*)
    usr=$XSHIP_SYSROOT/usr
    export PKG_CONFIG_SYSROOT_DIR="$XSHIP_SYSROOT"
    export PKG_CONFIG_LIBDIR="$usr/lib/$XSHIP_MULTIARCH/pkgconfig:$usr/lib/pkgconfig:$usr/share/pkgconfig"
    ;;
*)
    [ -z "${XSHIP_HOST_PKG_CONFIG_PATH-}" ] || export PKG_CONFIG_PATH="$XSHIP_HOST_PKG_CONFIG_PATH"
    ;;
esac
exec "$XSHIP_PKG_CONFIG" "$@"
