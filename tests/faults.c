/* Preloaded into the program by the tests, on Linux, to fail the Nth call that changes a file.
 *
 * FAULT is what then happens: "kill" (after half of a write), "error" (once), or "full" (no space from then on).
 * With "power" only syncs are steps, and the program is killed before the Nth. DISK is then a folder that holds what has
 * been synced: for each file its bytes, and for each folder a line "INODE NAME" for each of its files, both named by inode.
 * FAULT_STEP is N, and FAULT_MARK a file that is made if it comes to that.
 * READ_ONLY is a text: no path that holds it can be written.
 * Nothing is really synced, since a kill leaves the page cache whole, and the sweeps are quicker so. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_long steps;

static bool is(const char *fault) {
    return getenv("FAULT") && strcmp(getenv("FAULT"), fault) == 0;
}

/* Counts a step, and says whether the fault strikes it. */
static bool count_step(bool needs_space) {
    if (!getenv("FAULT_STEP")) return false;
    long step = ++steps, wanted = atol(getenv("FAULT_STEP"));
    if (step == wanted) syscall(SYS_openat, AT_FDCWD, getenv("FAULT_MARK"), O_CREAT | O_WRONLY, 0644);
    return is("full") ? step >= wanted && needs_space : step == wanted;
}

static bool strikes(bool needs_space) { return !is("power") && count_step(needs_space); }

static int fail(void) {
    if (is("kill") || is("power")) kill(getpid(), SIGKILL);
    errno = is("full") ? ENOSPC : EIO;
    return -1;
}

static bool is_read_only(const char *path) {
    bool is_covered = getenv("READ_ONLY") && strstr(path, getenv("READ_ONLY"));
    if (is_covered) errno = EROFS;
    return is_covered;
}

static bool is_file(int file) {
    struct stat about;
    return file > STDERR_FILENO && fstat(file, &about) == 0 && S_ISREG(about.st_mode);
}

ssize_t write(int file, const void *bytes, size_t count) {
    if (!is_file(file) || !strikes(true)) return syscall(SYS_write, file, bytes, count);
    syscall(SYS_write, file, bytes, is("kill") ? count / 2 : 0);
    return fail();
}

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
    if (!strikes(true)) return syscall(SYS_pwrite64, file, bytes, count, offset);
    syscall(SYS_pwrite64, file, bytes, is("kill") ? count / 2 : 0, offset);
    return fail();
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    if ((flags & O_ACCMODE) != O_RDONLY && is_read_only(path)) return -1;
    if (flags & O_CREAT && strikes(access(path, F_OK) != 0)) return fail();
    return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int mkdir(const char *path, mode_t mode) {
    if (access(path, F_OK) != 0 && is_read_only(path)) return -1;
    return strikes(access(path, F_OK) != 0) ? fail() : syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

int unlinkat(int folder, const char *path, int flags) {
    if (is_read_only(path)) return -1;
    return strikes(false) ? fail() : syscall(SYS_unlinkat, folder, path, flags);
}

int unlink(const char *path) { return unlinkat(AT_FDCWD, path, 0); }

int rename(const char *from, const char *to) {
    return strikes(false) ? fail() : syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0);
}

int ftruncate64(int file, off64_t length) { return strikes(false) ? fail() : syscall(SYS_ftruncate, file, length); }

/* What is opened here stays open, so that no later file is given the same inode. */
static int pin(int folder, const char *path, int flags) { return syscall(SYS_openat, folder, path, flags | O_CLOEXEC); }

static void list_files(int folder, int out) {
    DIR *entries = fdopendir(folder);
    struct stat about;
    for (struct dirent *entry; (entry = readdir(entries));) {
        if (fstatat(folder, entry->d_name, &about, 0) != 0 || !S_ISREG(about.st_mode)) continue;
        pin(folder, entry->d_name, O_PATH);
        dprintf(out, "%lu %s\n", (unsigned long)about.st_ino, entry->d_name);
    }
}

/* Through a draft, since another thread's sync may cut the power meanwhile. */
static void put_on_disk(const char *path) {
    char draft[PATH_MAX], name[PATH_MAX];
    struct stat about;
    int original = pin(AT_FDCWD, path, O_RDONLY);
    if (fstat(original, &about) != 0) abort();
    snprintf(draft, sizeof draft, "%s/draft-%d", getenv("DISK"), gettid());
    snprintf(name, sizeof name, "%s/%lu", getenv("DISK"), (unsigned long)about.st_ino);
    int copy = syscall(SYS_openat, AT_FDCWD, draft, O_CREAT | O_TRUNC | O_WRONLY, 0644);
    if (S_ISDIR(about.st_mode)) list_files(original, copy);
    else while (sendfile(copy, original, NULL, 1 << 20) > 0) {}
    close(copy);
    syscall(SYS_renameat2, AT_FDCWD, draft, AT_FDCWD, name, 0);
}

static int put_entry_on_disk(const char *path, const struct stat *about, int kind) {
    put_on_disk(path);
    return 0;
}

/* All that is in the working folder at the start is on the disk already. */
__attribute__((constructor)) static void start(void) {
    if (is("power")) ftw(".", put_entry_on_disk, 16);
}

int fsync(int file) {
    if (!is("power")) return is_file(file) && strikes(false) ? fail() : 0;
    if (count_step(false)) return fail();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    put_on_disk(path);
    return 0;
}

int fdatasync(int file) { return fsync(file); }
