// Package cluster tests the Java adapter on a real Spark cluster with two
// executor JVMs, bound to loopback. Its tests need the build tag interop, a JDK,
// and Linux, whose /proc shows which processes are left.
package cluster
