//go:build cgo

int weigh(int count) { return count * 3; } // weigh
