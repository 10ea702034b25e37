# Any image with Go on its PATH will do: no step needs a shell.
ARG BUILDER_IMAGE=golang:1.26

FROM ${BUILDER_IMAGE} AS build
WORKDIR /empty
WORKDIR /src
COPY go.mod go.sum ./
RUN ["go", "mod", "download"]
COPY . .
ENV CGO_ENABLED=0
RUN ["go", "build", "-trimpath", "-o", "/holdfast", "./cmd/holdfast"]

FROM scratch
COPY --from=build /holdfast /usr/local/bin/holdfast
# A new volume takes the owner of the folder that it covers.
COPY --from=build --chown=65532:65532 /empty /data
COPY --from=build --chown=65532:65532 /empty /secret
USER 65532:65532
ENV HOLDFAST_DIR=/data HOLDFAST_LISTEN=0.0.0.0:6379
EXPOSE 6379 8379 16379 26379
ENTRYPOINT ["holdfast"]
CMD ["serve"]
