require("write-file-atomic").sync("state.json", "1\n");
console.log("saved 1");
