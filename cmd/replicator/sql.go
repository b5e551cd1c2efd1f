package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/sql"
)

func sqlCommand() *cobra.Command {
	var directory string
	cmd := &cobra.Command{
		Use:   "sql",
		Short: "Print the script that installs or upgrades the schema pgrank",
		Example: examples(
			"replicator sql | psql -v ON_ERROR_STOP=1",
			`replicator sql --extension "$(pg_config --sharedir)/extension"`),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("extension") {
				_, err := io.WriteString(os.Stdout, sql.Script())
				return err
			}
			if err := writeExtension(directory); err != nil {
				return fmt.Errorf("write the extension: %w.\nName the server's directory of extensions, as a user who may write there", err)
			}
			fmt.Fprintf(stderr, "Wrote the extension to %s. CREATE EXTENSION pgrank installs it in a database.\n", directory)
			return nil
		},
	}
	cmd.Flags().StringVar(&directory, "extension", "", "instead write the files for CREATE EXTENSION pgrank into this `directory`")
	return cmd
}

func writeExtension(directory string) error {
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return err
	}
	for name, text := range sql.Extension() {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
