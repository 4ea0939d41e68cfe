// Package local runs the probe on this machine, in a user namespace.
package local
