package pipeline

// A PassCost is the self cost of a pass or an analysis, in instructions.
type PassCost struct {
	Name         string `json:"name"` // its class, such as DSEPass
	Analysis     bool   `json:"analysis"`
	Instructions int64  `json:"instructions"`
	Runs         int64  `json:"runs"`
}
