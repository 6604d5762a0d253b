# The full image has the compilers that sqlite3 needs where it has no prebuilt binary.
FROM node:22-trixie AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts && npm rebuild sqlite3 esbuild
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-trixie-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/bin bin
COPY --from=build /app/dist dist
COPY --from=build /app/examples/logs examples/logs
RUN install -d -o node -g node -m 700 /data && install -d /reconcilers && ln -s /app/bin/relist.js /usr/local/bin/relist
ENV NODE_ENV=production RELIST_HOST=0.0.0.0 RELIST_DATA=/data RELIST_RECONCILERS=/reconcilers
# A number, so that Kubernetes can verify runAsNonRoot. It is the image's user "node".
USER 1000:1000
VOLUME /data
EXPOSE 3000
ENTRYPOINT ["node", "/app/bin/relist.js"]
CMD ["serve"]
