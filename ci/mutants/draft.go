package main

var draftMutants = []mutant{}
