// The drivers are built with -modfile: broken.mod, fixed.mod, unfixed.mod or mature.mod.
module drivers

go 1.26.0
