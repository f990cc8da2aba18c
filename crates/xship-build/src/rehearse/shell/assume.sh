# Installs an empty package under each name, at a version above any that is asked for.
for name; do
    mkdir -p /tmp/assumed/DEBIAN
    printf '%s\n' "Package: $name" 'Version: 9999:0' 'Architecture: all' 'Maintainer: xship' \
        'Description: stand-in' >/tmp/assumed/DEBIAN/control
    dpkg-deb -Znone --build /tmp/assumed /tmp/assumed.deb
    dpkg --install /tmp/assumed.deb
done
