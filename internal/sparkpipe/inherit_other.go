//go:build !unix

package sparkpipe

import "errors"

func inherited() (*Conn, error) { return nil, errors.New("the Spark adapter needs a Unix system") }
