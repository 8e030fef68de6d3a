package tryout

// TimeLimit lets a test shorten the limit.
var TimeLimit = &timeLimit
