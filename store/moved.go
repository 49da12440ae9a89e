package store

import "tracker/store/cache"

// These names have moved to package cache.

const (
	ToolchainsDir = cache.ToolchainsDir
	BuildsDir     = cache.BuildsDir
	CondaDir      = cache.CondaDir
	LogsDir       = cache.LogsDir
	DetailsDir    = cache.DetailsDir
	TransfersDir  = cache.TransfersDir
)

type Eviction = cache.Eviction

var (
	CacheDirs    = cache.Dirs
	Hash         = cache.Hash
	IsHash       = cache.IsHash
	CopyFile     = cache.CopyFile
	LockFolder   = cache.LockFolder
	Compress     = cache.Compress
	Decompress   = cache.Decompress
	Remedy       = cache.Remedy
	SaysDiskFull = cache.SaysDiskFull
)
