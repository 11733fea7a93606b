#!/bin/sh
# usage: deb.sh VERSION BUILD
# Leaves BUILD/kontrak_VERSION_ARCHITECTURE.deb. It needs no root.
set -eu
umask 022

version=$1
build=$2
architecture=$(dpkg --print-architecture)
maintainer="${DEBFULLNAME:-The kontrak authors} <${DEBEMAIL:-kontrak@example.invalid}>"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The layout that dpkg's own tools expect.
root=$work/debian/kontrak
docs=$root/usr/share/doc/kontrak

${MAKE:-make} install BUILD="$build" DESTDIR="$root" PREFIX=/usr \
    ZSH_COMPLETIONS=share/zsh/vendor-completions >/dev/null
strip --remove-section=.comment --remove-section=.note "$root/usr/bin/kontrak"
gzip -9n "$root/usr/share/man/man1/kontrak.1"
mv "$docs/LICENSE" "$docs/copyright"
sed -i 's/](LICENSE)/](copyright)/' "$docs/README.md"

cat >"$work/debian/changelog" <<END
kontrak ($version) unstable; urgency=medium

  * Version $version.

 -- $maintainer  $(date -uR -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
gzip -9n <"$work/debian/changelog" >"$docs/changelog.gz"

cat >"$work/debian/control" <<END
Source: kontrak
Section: devel
Priority: optional
Maintainer: $maintainer

Package: kontrak
Architecture: any
Depends: \${shlibs:Depends}
Recommends: ca-certificates
Description: contract conformance harness for APIs and webhooks
 kontrak tests how an API, a webhook receiver, a webhook sender or a retrying
 client copes with requests that arrive twice, reused keys, rate limits, and
 webhooks that are forged or out of order. It makes that noise from a short
 YAML contract, counts the real side effects, and reports with evidence.
END

mkdir "$root/DEBIAN"
(
    cd "$work"
    dpkg-shlibdeps "$root/usr/bin/kontrak"
    dpkg-gencontrol -P"$root"
    cd "$root"
    find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums
)
dpkg-deb --root-owner-group --build "$root" "$build/kontrak_${version}_$architecture.deb"
