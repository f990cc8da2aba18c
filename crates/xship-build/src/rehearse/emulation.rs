//! Runs a foreign architecture's programs under QEMU, as if they were native.

use xship_base::error::Result;
use xship_package::model::Arch;

use super::tools;

/// This machine's architecture, if xship knows it.
pub fn host() -> Option<Arch> {
    let qemu = match std::env::consts::ARCH {
        "powerpc64" => "ppc64le",
        "x86" => "i386",
        other => other,
    };
    Arch::ALL.into_iter().find(|arch| arch.row().qemu == qemu)
}

/// The line that registers QEMU with binfmt_misc, unless the architecture needs no emulator.
pub(super) fn rule(arch: Arch) -> Result<Option<String>> {
    let row = arch.row();
    let own = host().map(|host| host.row().qemu);
    if own == Some(row.qemu) || (own, row.qemu) == (Some("x86_64"), "i386") {
        return Ok(None);
    }
    let find = |ending| tools::program(&format!("qemu-{}{ending}", row.qemu), "qemu-user-static");
    let qemu = find("-static").or_else(|error| find("").map_err(|_| error))?;
    let half = |number: u16| {
        if row.big_endian {
            number.to_be_bytes()
        } else {
            number.to_le_bytes()
        }
    };
    let start = [
        0x7f,
        b'E',
        b'L',
        b'F',
        row.bits / 32,
        1 + u8::from(row.big_endian),
    ];
    // The mask lets the types 2 and 3 through: programs at a fixed address, and at any.
    let magic = [&start[..], &[0; 10], &half(2), &half(row.elf_machine)].concat();
    let mask = [&[0xff; 6][..], &[0; 10], &half(0xfffe), &half(0xffff)].concat();
    let escape =
        |bytes: Vec<u8>| -> String { bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect() };
    // F opens QEMU at once, so that the root need not hold it. P keeps a program's own name.
    let (magic, mask) = (escape(magic), escape(mask));
    Ok(Some(format!("|qemu|M||{magic}|{mask}|{qemu}|OPF")))
}
