package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/blockserde/blockserde/internal/classes/classpath"
	"github.com/blockserde/blockserde/internal/gen"
)

func (a *app) genCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gen {CLASS... | --java PACKAGE [TYPE...]}",
		Short: "Print Go types for the classes of a jar, or Java classes for Go types",
		Example: "  blockserde gen --classpath app.jar --package shop com.example.shop.Order -o shop/types.go\n" +
			"  blockserde gen --java ./shop Order -o src/main/java",
		Args: cobra.MinimumNArgs(1),
	}
	flags := new(dataFlags).withOutput(cmd)
	pkg := cmd.Flags().String("package", "main", "the `name` of the Go package")
	java := cmd.Flags().Bool("java", false, "print Java classes for the types of a Go package; -o then names a folder")
	cmd.MarkFlagsMutuallyExclusive("java", "package")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *java {
			return a.genJava(cmd.Context(), flags.outputPath, args[0], args[1:])
		}
		env, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		if err := a.refuseOverwriting(nil, flags.outputPath); err != nil {
			return err
		}
		settings := env.Manager().Settings()
		path, err := classpath.Open(settings.Release, settings.ClassPath...)
		if err != nil {
			return wrongCall{err}
		}
		defer path.Close()
		return a.writeOutput(flags.outputPath, false, func(w io.Writer) error { return gen.Write(w, path, *pkg, args...) })
	}
	return cmd
}

// genJava writes a file for each class under a folder, or prints each after its path.
func (a *app) genJava(ctx context.Context, folder, pkg string, types []string) error {
	files, err := gen.Java(ctx, pkg, types...)
	if err != nil {
		return err
	}
	for _, file := range files {
		path, text := folder, fmt.Sprintf("// %s\n%s\n", file.Path, file.Text)
		if !toStdout(folder) {
			path, text = filepath.Join(folder, filepath.FromSlash(file.Path)), file.Text
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil { //nolint:gosec // source code, under the umask
				return wrongCall{err}
			}
		}
		err := a.writeOutput(path, false, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
