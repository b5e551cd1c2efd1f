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
		git archive --output "$1/released.tar" "$(cat RELEASED)"
		mkdir -p "$tree" "$1/released"
		tar -C "$tree" -xf "$1/released.tar"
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
