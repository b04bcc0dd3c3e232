#!/bin/bash
# Makes what root changes outside the workspace's volumes outlast its container. It runs as root, in that container.
#   restore <image id>   puts the saved changes in place, and sets up sudo
#   save [--freeze]      archives all that differs from the image; --freeze first halts every other process
#   reinstall            installs the recorded packages, after a restore on a new image
set -uo pipefail
export PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C HOME=/root
umask 022
cd / || exit

volume=/var/lib/berth-system
archive=$volume/changes.tar
# Facts of this container, which are not saved.
own=./.berth
# Facts that are saved with the changes.
facts=./.berth-saved
DISK_FULL=75

# Mounts, and what is not worth keeping.
export skipped='\./(proc|sys|dev|tmp|workspace|\.berth|\.berth-saved|\.dockerenv|home/berth|opt/berth|run/berth|var/lib/berth|var/lib/berth-system|var/cache/apt|etc/(hosts|hostname|resolv\.conf|mtab)|(usr/)?sbin/docker-init)'

# Only a full disk fails the work. Files that change or vanish meanwhile, or cannot be made, are reported.
tolerant_tar() {
  local complaints
  complaints=$(tar --numeric-owner "$@" 2>&1 >/dev/null)
  local status=$?
  [ -z "$complaints" ] || tail -n 20 <<<"$complaints" >&2
  [[ $complaints != *@(No space left|Disk quota|Wrote only)* ]] || return $DISK_FULL
  [[ $status -le 2 && $complaints != *'not recoverable'* ]] || return $status
}

# The entries of the folders in a list, each after the letter of its type.
entries_of() {
  xargs -0 -r sh -c 'find "$@" -mindepth 1 -maxdepth 1 -regextype posix-extended ! -regex "$skipped" -printf "%y%p\0"; :' \
    sh <"$1" 2>/dev/null | sort -z
}

has_programs() {
  for program in tar find xargs flock sort; do "$program" --version >/dev/null || return 127; done
}

record_packages() {
  {
    cat $facts/pending 2>/dev/null
    [ ! -e $own/dpkg-status ] || comm -23 <(apt-mark showmanual | sort) <(sed -n 's/^Package: //p' $own/dpkg-status | sort)
  } | sort -u >$facts/packages
}

save() {
  # A system that was never restored whole must not replace the saved one.
  [ -e $own/ready ] || return 0
  has_programs || return
  exec 9<$volume && flock -w 600 9 || return
  [ "${1:-}" != --freeze ] || kill -STOP -1 2>/dev/null
  mkdir -p $facts || return $DISK_FULL
  record_packages
  find . -xdev -regextype posix-extended -regex "$skipped" -prune -o -cnewer $own/begun ! -type s \
    \( -type d -fprint0 $facts/folders -print0 -o ! -path './run/*' -print0 \) >$own/changed
  # Creating a file shows whether the lists above had room.
  entries_of $facts/folders >$facts/entries && echo >$own/room || return $DISK_FULL
  { find $facts -print0 && cat $own/changed; } |
    tolerant_tar -c --sparse --no-recursion --null -T - -f $archive.new && sync $archive.new && mv $archive.new $archive && return
  local status=$?
  rm -f $archive.new
  return $status
}

unpack() {
  comm -z -23 <(entries_of $facts/folders) $facts/entries | cut -z -c2- | xargs -0 -r rm -rf --one-file-system
  tolerant_tar -x -p --same-owner -f $archive
}

# On a new image, packages are installed again. Their accounts, settings and data come first, as after `apt-get remove`.
carry_over() {
  ln -f $archive $volume/changes-on-earlier-image.tar
  local file
  for file in etc/{passwd,group,shadow,gshadow}; do
    [ ! -f $file ] || tar -xOf $archive ./$file 2>/dev/null | awk -F: 'NR == FNR { has[$1]; next } !($1 in has)' $file - >>$file
  done
  tolerant_tar -x -p --same-owner --skip-old-files -f $archive \
    --exclude=./{var/lib/{apt,dpkg,systemd},etc/{alternatives,apt/apt.conf.d}} \
    ./{etc,home,opt,root,srv,usr/local,usr/share/keyrings,var/{lib,log,www}} 2>/dev/null || return
  cp $facts/packages $facts/pending
}

allow_sudo() {
  getent group 1000 >/dev/null || echo 'berth:x:1000:' >>etc/group
  getent passwd 1000 >/dev/null || echo 'berth:x:1000:1000::/home/berth:/bin/bash' >>etc/passwd
  mkdir -p etc/sudoers.d && install -m 440 /dev/stdin etc/sudoers.d/berth <<'RULES'
Defaults !fqdn, !use_pty, !log_allowed, !pam_acct_mgmt
Defaults env_keep += "*_proxy *_PROXY SSL_CERT_FILE *_CA_BUNDLE *_CAINFO PIP_CERT NODE_EXTRA_CA_CERTS DEBIAN_FRONTEND BERTH_PROCESS_ID"
#1000 ALL=(ALL:ALL) NOPASSWD: ALL
RULES
}

restore() {
  [ ! -e $own/ready ] || return 0
  has_programs || return
  mkdir -p $own $facts || return $DISK_FULL
  if [ ! -e $own/begun ]; then
    [ ! -e var/lib/dpkg/status ] || cp var/lib/dpkg/status $own/dpkg-status || return $DISK_FULL
    # Earlier than now, since file times are coarse.
    touch -d '1 second ago' $own/begun || return
  fi
  if [ -f $archive ]; then
    tolerant_tar -x -f $archive $facts
    [ $? != $DISK_FULL ] || return $DISK_FULL
    if [ ! -f $facts/entries ] || [ ! -f $facts/image ]; then mv $archive $volume/changes-damaged.tar
    elif [ "$(cat $facts/image)" = "$1" ]; then unpack || return
    else carry_over || return
    fi
  fi
  echo "$1" >$facts/image && allow_sudo && touch $own/ready || return $DISK_FULL
}

reinstall() {
  exec 9<$facts && flock 9
  [ -s $facts/pending ] || return 0
  export DEBIAN_FRONTEND=noninteractive
  local name available=() missing=() is_updated=true
  apt-get update --error-on=any || is_updated=false
  while read -r name; do
    if apt-cache policy "$name" | grep 'Candidate: [0-9]' >/dev/null; then available+=("$name"); else missing+=("$name"); fi
  done <$facts/pending
  dpkg --configure -a
  apt-get install --yes -o Dpkg::Options::=--force-confold "${available[@]}" </dev/null || return
  # A package that no source has is given up, unless a source could not be asked.
  if $is_updated || [ ${#missing[@]} = 0 ]; then rm $facts/pending; else printf '%s\n' "${missing[@]}" >$facts/pending; fi
  [ ${#missing[@]} = 0 ] || { echo "No source that could be reached has ${missing[*]}." >&2 && return 1; }
}

"$@"
