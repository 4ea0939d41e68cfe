package main

// int weigh(int);
import "C"

func init() {
	C.weigh(1) // call C
}
