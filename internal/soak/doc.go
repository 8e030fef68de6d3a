// Package soak is the long test that `make soak` runs: mixed flows on real servers, under
// kills, outages, live edits and a full disk. Its files have the build tag soak.
package soak
