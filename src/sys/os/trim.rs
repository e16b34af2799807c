//! Gives memory back to the system.

/// The pages of this program's file that only its start needed. The kernel maps them again when they are next used.
#[cfg(target_os = "linux")]
pub fn trim_code_pages() {
    unsafe extern "C" {
        static __executable_start: u8;
        static etext: u8;
    }
    let start = &raw const __executable_start;
    let end = &raw const etext;
    // SAFETY: between these two symbols of the linker lie only read-only pages of the file, so nothing is lost.
    unsafe { libc::madvise(start.cast_mut().cast(), end.addr() - start.addr(), libc::MADV_DONTNEED) };
}

#[cfg(not(target_os = "linux"))]
pub fn trim_code_pages() {}

/// Freed memory, which only glibc keeps. It also stops glibc from raising the size of the blocks that it keeps.
pub fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: neither call touches memory that is in use.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
        libc::malloc_trim(0);
    }
}
