# Installs what the slow checks need, under target/tools. Sourced by scripts/slow-checks.
# shellcheck shell=bash

TOOLS=$ROOT/target/tools
WINDOWS=x86_64-pc-windows-gnu
MUSL=x86_64-unknown-linux-musl

# once NAME FUNCTION: has FUNCTION fill target/tools/NAME, unless an earlier run finished that.
once() {
  local folder=$TOOLS/$1
  [ -e "$folder/.complete" ] && return
  echo "== Setting up $1"
  rm -rf "$folder"
  mkdir -p "$folder"
  (cd "$folder"; "$2")
  touch "$folder/.complete"
}

need_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get -o DPkg::Lock::Timeout=300 update -qq
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "$@"
}

# A private copy of the compiler with its library's source, so that any target builds without rustup.
make_rust() {
  local sysroot startup=lib/rustlib/$WINDOWS/lib
  sysroot=$(rustc --print sysroot)
  micromamba create -q -y -p "$PWD/source" -c conda-forge --no-deps "rust-src=$(rustc --version | cut -d' ' -f2)"
  cp -a "$sysroot/bin" "$sysroot/lib" .
  rm -rf lib/rustlib/src
  cp -a source/lib/rustlib/src lib/rustlib/
  mkdir -p $startup
  for object in rsbegin rsend; do
    RUSTC_BOOTSTRAP=1 bin/rustc --target $WINDOWS --emit=obj -o $startup/$object.o \
      lib/rustlib/src/rust/library/rtstartup/$object.rs
  done
}

make_zig() {
  python3 -m venv .
  bin/pip install -q ziglang==0.17.1 cargo-zigbuild==0.24.1
}

# cross PROGRAM COMMAND TARGET [ARGUMENT...]: cargo or cargo-zigbuild, building the standard library too.
cross() {
  once rust make_rust
  [ "$1" = cargo ] || once zig make_zig
  [ "$3" != $WINDOWS ] || need_packages gcc-mingw-w64-x86-64-win32
  PATH=$TOOLS/rust/bin:$TOOLS/zig/bin:$PATH RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=$ROOT/target/cross \
    "$1" "$2" --locked -Zbuild-std=std,panic_abort --target "${@:3}"
}

make_actionlint() {
  micromamba create -q -y -p "$PWD/env" -c conda-forge actionlint shellcheck
}

make_agents() {
  micromamba create -q -y -p "$PWD/env" -c conda-forge 'nodejs>=24.14,<25'
  PATH=$PWD/env/bin:$PATH npm install --silent --no-audit --no-fund --ignore-scripts --prefix . \
    @anthropic-ai/claude-code-linux-x64@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
    @qwen-code/qwen-code@0.24.4 opencode-linux-x64@1.19.5
}

make_conformance() {
  micromamba create -q -y -p "$PWD/env" -c conda-forge 'nodejs>=24.14,<25'
  PATH=$PWD/env/bin:$PATH npm install --silent --no-audit --no-fund --ignore-scripts --prefix . \
    @modelcontextprotocol/conformance@0.2.0-alpha.12
}

# The environment has no Python, so that the product borrows the system's.
make_packagers() {
  micromamba create -q -y -p "$PWD/env" -c conda-forge 'nodejs>=24.14,<25'
  python3 -m pip install -q --target python maturin==1.17.0 uv==0.13.15
  cp python/bin/{maturin,uv,uvx} env/bin
}

# The minor version of the pinned Python, so that the same wheels are used.
make_windows_python() {
  micromamba create -q -y -p "$PWD/env" --platform win-64 -c conda-forge python=3.13
}

# Runs a command with loopback as its only network. No process outlives it.
isolated() {
  timeout -s KILL 1500 unshare -n -p -f --mount-proc --kill-child bash -c 'ip link set lo up && "$@"' - "$@"
}

use_wine() {
  need_packages wine wine64 gcc-mingw-w64-x86-64-win32 iproute2
  # Python's `platform` module asks WMI for something that wine 8 lacks, hence wbemprox.
  export WINEPREFIX=$TOOLS/wine/prefix WINEDEBUG=-all
  export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,wbemprox,winedbg.exe='
  once wine make_wine
}

make_wine() {
  isolated bash -c 'wine wineboot -i && wine winecfg -v win10 && wineserver -w'
  x86_64-w64-mingw32-gcc -shared -O2 "$ROOT/tests/slow/bcryptprimitives.c" -ladvapi32 \
    -o prefix/drive_c/windows/system32/bcryptprimitives.dll
}

# Unpacked rather than installed, because the package can conflict with a newer qemu-utils.
make_qemu() {
  apt-get -o DPkg::Lock::Timeout=300 update -qq
  apt-get -s install --reinstall --no-install-recommends qemu-system-x86 debootstrap |
    awk '/^Inst/ {print $2}' | xargs apt-get download -qq
  for package in *.deb; do dpkg -x "$package" .; done
  apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ {print $2}' | xargs apt-get download -qq
  dpkg-deb --fsys-tarfile linux-image*.deb | tar -x ./boot
  rm ./*.deb
}

make_guest() {
  DEBOOTSTRAP_DIR=$TOOLS/qemu/usr/share/debootstrap unshare -m "$TOOLS/qemu/usr/sbin/debootstrap" --variant=minbase \
    --include=systemd,systemd-sysv,dbus,dbus-user-session,libpam-systemd,procps,python3 bookworm "$PWD/root" >debootstrap.log
  useradd --prefix "$PWD/root" -m -u 1000 -s /bin/bash tester
  rm -f root/var/cache/apt/archives/*.deb
}

# boot DISK PARAMETER: runs the guest, with no network, until it powers off.
# The default processor is too old for the wheels.
boot() {
  local qemu=$TOOLS/qemu quiet='quiet systemd.show_status=0 systemd.mask=getty.target systemd.mask=serial-getty@ttyS0.service'
  LD_LIBRARY_PATH=$qemu/usr/lib/x86_64-linux-gnu:$qemu/lib/x86_64-linux-gnu \
    QEMU_MODULE_DIR=$qemu/usr/lib/x86_64-linux-gnu/qemu \
    timeout --foreground 2400 "$qemu/usr/bin/qemu-system-x86_64" -L "$qemu/usr/share/qemu" -L "$qemu/usr/share/seabios" \
    -accel tcg -cpu Nehalem -m 1536 -nodefaults -nic none -display none -serial stdio -no-reboot \
    -kernel "$qemu"/boot/vmlinuz-* -drive "file=$1,format=raw,if=none,id=disk" -device nvme,drive=disk,serial=1 \
    -append "root=/dev/nvme0n1 rootwait rw console=ttyS0 panic=-1 $quiet $2" </dev/null
}
