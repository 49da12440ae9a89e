package cache

const (
	FilesDir    = filesDir
	ScratchName = scratchName
)

var (
	Statfs    = &statfs
	FlockFile = &flockFile
)
