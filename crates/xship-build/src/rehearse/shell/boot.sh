# Boots ./root, with a shell on this script's input and output. The arguments are its environment.
cat >root/etc/systemd/system/rehearsal.service <<END
[Unit]
After=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force

[Service]
Environment=$*
IgnoreSIGPIPE=no
ExecStart=/bin/sh -c 'port=/dev/virtio-ports/rehearsal; until [ -e \$\$port ]; do sleep 1; done; \\
    exec <>\$\$port >&0; echo rehearsal-ready; exec /bin/sh'
END
ln -s ../rehearsal.service root/etc/systemd/system/multi-user.target.wants/
# These would write files of their own in the middle of the rehearsal.
for timer in root/etc/systemd/system/timers.target.wants/*; do
    rm -f "$timer"
done
mv root/boot/vmlinuz-* kernel
mv root/boot/initrd.img-* initrd
size=$(du -sm root | cut -f1)
packages=$(du -sm root/var/tmp/rehearsal | cut -f1)
mke2fs -q -t ext4 -O ^has_journal -d root disk "$((size + 20 * packages + 2048))M" >&2
rm -rf root
exec qemu-system-x86_64 -accel tcg -cpu max -m 1024 -nic none \
    -display none -monitor none -no-reboot -serial file:console \
    -kernel kernel -initrd initrd -drive file=disk,format=raw,if=virtio,cache=unsafe \
    -append 'root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off fsck.mode=skip' \
    -device virtio-rng-pci -device virtio-serial -chardev stdio,id=shell,signal=off \
    -device virtserialport,chardev=shell,name=rehearsal
