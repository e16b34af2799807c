//! Learns from the system, without polling, that a file was deleted or that a folder above it was moved.

use std::io;
use std::path::Path;

/// Calls `on_change` whenever that may have happened to `file`, for the life of the process.
pub fn watch_removal(file: &Path, on_change: impl Fn() + Send + 'static) -> io::Result<()> {
    let mut wait = waiter(file)?;
    std::thread::spawn(move || {
        loop {
            match wait() {
                Ok(()) => on_change(),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(_) => return,
            }
        }
    });
    Ok(())
}

#[cfg(target_os = "linux")]
fn waiter(file: &Path) -> io::Result<impl FnMut() -> io::Result<()> + Send + use<>> {
    use std::io::Read;
    use std::os::fd::{AsRawFd, FromRawFd};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: the call takes no pointer, and nothing else owns the descriptor that it returns.
    let mut events = match unsafe { libc::inotify_init1(libc::IN_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        descriptor => unsafe { std::fs::File::from_raw_fd(descriptor) },
    };
    // An open file that is replaced only has its count of links changed. One that is deleted reports that
    // while its name can still be found, so the folder's event, which comes later, is needed too.
    let masks = [libc::IN_ATTRIB, libc::IN_DELETE].into_iter().chain(std::iter::repeat(0));
    for (path, mask) in file.ancestors().zip(masks) {
        let path = std::ffi::CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: `path` ends in a NUL and outlives the call. A folder that cannot be read goes unwatched.
        unsafe { libc::inotify_add_watch(events.as_raw_fd(), path.as_ptr(), mask | libc::IN_MOVE_SELF) };
    }
    Ok(move || events.read(&mut [0; 4096]).map(drop))
}

#[cfg(target_os = "macos")]
fn waiter(file: &Path) -> io::Result<impl FnMut() -> io::Result<()> + Send + use<>> {
    use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
    use std::ptr::{null, null_mut};

    // SAFETY: the call takes no pointer, and nothing else owns the descriptor that it returns.
    let queue = match unsafe { libc::kqueue() } {
        -1 => return Err(io::Error::last_os_error()),
        descriptor => unsafe { OwnedFd::from_raw_fd(descriptor) },
    };
    // Up to the home only: opening a folder such as Documents would ask the user for permission.
    let watched: Vec<_> = file.ancestors().take(4).filter_map(|path| std::fs::File::open(path).ok()).collect();
    let change = |file: &std::fs::File| libc::kevent {
        ident: file.as_raw_fd() as usize,
        filter: libc::EVFILT_VNODE,
        flags: libc::EV_ADD | libc::EV_CLEAR,
        fflags: libc::NOTE_DELETE | libc::NOTE_RENAME,
        data: 0,
        udata: null_mut(),
    };
    for file in &watched {
        // SAFETY: the pointer leads to one change, and no event is asked for.
        unsafe { libc::kevent(queue.as_raw_fd(), &change(file), 1, null_mut(), 0, null()) };
    }
    Ok(move || {
        let _stay_open = &watched;
        let mut event = std::mem::MaybeUninit::<libc::kevent>::uninit();
        // SAFETY: the pointer has room for the one event that is asked for.
        match unsafe { libc::kevent(queue.as_raw_fd(), null(), 0, event.as_mut_ptr(), 1, null()) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    })
}

// Windows does not let a folder with open files be moved, so the file's own folder is enough.
#[cfg(windows)]
fn waiter(file: &Path) -> io::Result<impl FnMut() -> io::Result<()> + Send + use<>> {
    use std::os::windows::ffi::OsStrExt;

    use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE, WAIT_OBJECT_0};
    use windows_sys::Win32::Storage::FileSystem::{
        FILE_NOTIFY_CHANGE_FILE_NAME, FindFirstChangeNotificationW, FindNextChangeNotification,
    };
    use windows_sys::Win32::System::Threading::{INFINITE, WaitForSingleObject};

    let folder: Vec<u16> = file.parent().unwrap_or(file).as_os_str().encode_wide().chain([0]).collect();
    // SAFETY: `folder` ends in a NUL and outlives the call.
    let handle = unsafe { FindFirstChangeNotificationW(folder.as_ptr(), 0, FILE_NOTIFY_CHANGE_FILE_NAME) };
    if handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // A number can go to another thread, and a pointer cannot.
    let handle = handle as usize;
    Ok(move || {
        let handle = handle as HANDLE;
        // SAFETY: the handle is never closed.
        match unsafe {
            WaitForSingleObject(handle, INFINITE) == WAIT_OBJECT_0 && FindNextChangeNotification(handle) != 0
        } {
            true => Ok(()),
            false => Err(io::Error::last_os_error()),
        }
    })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_deletion_is_reported_once_the_name_is_gone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("run.lock");
        let (sender, sightings) = std::sync::mpsc::channel();
        let watched = path.clone();
        std::fs::write(&path, "").unwrap();
        watch_removal(&path, move || sender.send(watched.exists()).unwrap_or_default()).unwrap();
        for _ in 0..1000 {
            let _open = std::fs::File::create(&path).unwrap();
            std::fs::remove_file(&path).unwrap();
            while sightings.recv_timeout(Duration::from_secs(30)).expect("no event came after the name was gone") {}
        }
    }
}
