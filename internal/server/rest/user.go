package rest

import "time"

// Right is what a route asks of its caller.
type Right string

// The rights. Each role has those of the one before; ReadData is given apart from roles.
const (
	Public     Right = "public"
	View       Right = "view"
	Operate    Right = "operate"
	Administer Right = "administer"
	ReadData   Right = "read data"
)

// Role is what a user may do with the flow.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
)

// User is who calls. The zero User is nobody.
type User struct {
	Name string
	Role Role
	// Data lets the user read the attributes and content of FlowFiles.
	Data bool
	// Expires is when the user's token does.
	Expires time.Time
}

// May reports whether the user has a right.
func (u User) May(right Right) bool {
	switch right {
	case Public:
		return true
	case View:
		return u.Role == Viewer || u.May(Operate)
	case Operate:
		return u.Role == Operator || u.May(Administer)
	case Administer:
		return u.Role == Admin
	case ReadData:
		return u.Data && u.May(View)
	default:
		return false
	}
}
