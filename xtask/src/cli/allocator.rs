//! Has glibc give large lists back to the system when they are freed.

/// Left alone, glibc keeps blocks of up to 32 MiB for the thread that freed them. With 200,000
/// files, that adds a fifth to a release's memory.
pub fn return_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: These only set two of the allocator's limits, before xship starts a thread.
    unsafe {
        // Compressors' buffers lie below both, and so are used again.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}
