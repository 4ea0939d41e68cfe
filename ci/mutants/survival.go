package main

var survivalMutants = []mutant{}
