// Package compose tests the Dockerfile, docker-compose.yml and the README's
// tour against a real Docker engine. The tests have the build tag "docker", and
// pull no image: they make what they need from the tools installed here.
package compose
