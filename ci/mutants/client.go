package main

var clientMutants = []mutant{}
