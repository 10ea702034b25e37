// Package transcript runs tests that read like a session of redis-cli.
//
// A step is a command after a prompt, then its reply as redis-cli prints it.
// Arguments are split at spaces; "double quotes" take Go's escapes, and 'single
// quotes' none. Blank lines and lines that start with # end a reply.
//
//	> SET greeting "hello\n"
//	OK
//
// # Connections
//
// A name before the prompt selects another connection, opened at its first use.
// The reply (blocked) says that the command has lined up, and "name<" collects
// its reply later. Collect the replies that are due before another command
// blocks. The reply (closed) says that the server hung up.
//
//	worker> BLPOP jobs 0
//	(blocked)
//	> RPUSH jobs a
//	(integer) 1
//	worker<
//	1) "jobs"
//	2) "a"
//
// A command that waits although its step does not say (blocked) is left to time
// out; a virtual clock is moved on until it has.
//
// # Directives
//
//	@password secret   the server requires it; at the top of the file
//	@advance 101ms     moves a virtual clock, and sleeps on other targets
//	@close worker      hangs up, and waits until the server has noticed
//	@unordered         the elements of the next step's reply are in any order
//	@unordered pairs   likewise, two by two
//	@needs TRAIT       targets without that target.Trait leave out the next step
//	@rest-needs TRAIT  they stop here
//
// # Tolerance
//
// A reply must match to the letter, except for these placeholders:
//
//	{{*}}       any text within a line
//	{{...}}     any text
//	{{1..100}}  an integer in that range
//	{{token}}   any text within a line, which from then on the name stands for,
//	            in commands and in replies
//
// Besides, on a real clock a positive reply to TTL or PTTL may have run down by
// the time that the transcript has really taken. A real clock may move any
// distance between two steps, so a step that relies on a short deadline not
// having passed needs virtual-clock.
package transcript
