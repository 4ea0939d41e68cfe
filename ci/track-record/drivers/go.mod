// The drivers are built with -modfile: broken.mod or fixed.mod.
module drivers

go 1.26.0
