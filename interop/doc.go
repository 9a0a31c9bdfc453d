// Package interop holds the tests in which real Spark is the judge. They need
// a JDK and run under the build tag interop: see README.md in this folder.
package interop
