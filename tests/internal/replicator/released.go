package replicator

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// BuildReleased compiles the replicator of the commit that the file RELEASED names, which takes the
// repository's history. It keeps that commit's tree under bin/, where Go's build cache finds it again.
// As with [Build], dir is a directory that holds no server's socket.
func BuildReleased(ctx context.Context, dir string) (Binary, error) {
	const export = `
		set -e
		cd "$(git rev-parse --show-toplevel)"
		tree=$PWD/bin/_released/$(cat RELEASED)
		mkdir -p bin/_released "$1/released"
		if [ ! -d "$tree" ]; then # another package's tests may be doing the same
			part=$(mktemp -d bin/_released/part.XXXXXX)
			git archive --prefix "$(cat RELEASED)/" --output "$part/tar" "$(cat RELEASED)"
			tar -C "$part" -xf "$part/tar"
			mv "$part/$(cat RELEASED)" bin/_released/ 2>/dev/null || [ -d "$tree" ]
			rm -r "$part"
		fi
		printf %s "$tree"`

	tree, err := exec.CommandContext(ctx, "sh", "-c", export, "sh", dir).CombinedOutput()
	if err != nil {
		return Binary{}, fmt.Errorf("export the released commit, which a shallow clone lacks: %w\n%s", err, tree)
	}
	return build(ctx, string(tree), filepath.Join(dir, "released"), false)
}

// Like returns b with the environment of another binary.
func (b Binary) Like(other Binary) Binary {
	b.env = other.env
	return b
}
