/*
 * Under a rootless engine a workspace's user has uid 0 and no capabilities. OpenSSH takes that for root, and insists on
 * steps that need them. Preloaded, this leaves those steps out, as OpenSSH itself does for any other user.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

int chroot(const char *path) { return 0; }
int setgroups(size_t count, const gid_t *groups) { return 0; }
int initgroups(const char *user, gid_t group) { return 0; }

/* There is no other account to change to. */
struct passwd *getpwnam(const char *name) {
  struct passwd *(*next)(const char *) = dlsym(RTLD_NEXT, "getpwnam");
  return strcmp(name, "sshd") == 0 ? getpwuid(getuid()) : next(name);
}
