import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseAllDocuments } from "yaml";
import { eventually } from "../harness/index.ts";
import { startTlsServer } from "../harness/tls-postgres.ts";
import { expectDelivery, image, newMasterKey, prepareContainer } from "./container.ts";
import { validateResource } from "./kubernetes-schema.ts";
import { inRepository, requireProgram, run } from "./programs.ts";

vi.setConfig({ testTimeout: 120_000 });

async function render(context, overlay) {
  const kubectl = requireProgram(context, "kubectl");
  const { stdout } = await run(kubectl, ["kustomize", inRepository(`deploy/kubernetes/${overlay}`)]);
  const resources = parseAllDocuments(stdout).map((document) => document.toJS());
  const ofKind = (kind) => resources.filter((resource) => resource.kind === kind);
  const named = (kind, name) => ofKind(kind).find(({ metadata }) => metadata.name === name);
  return { resources, ofKind, named };
}

const selects = (selector, { spec }) =>
  Object.entries(selector).every(([label, value]) => spec.template.metadata.labels[label] === value);

/** A workload's container, with the settings and mounts that the kubelet would give it. */
async function podOf(manifests, workload, secrets) {
  const { spec } = workload.spec.template;
  const [container] = spec.containers;
  const { args, env = [], envFrom = [], volumeMounts, ports } = container;
  expect(spec).toMatchObject({ enableServiceLinks: false, securityContext: { runAsNonRoot: true } });
  expect(container.image).toBe(image);

  const files = volumeMounts.flatMap(({ name, mountPath }) => {
    const { secretName, optional, items } = spec.volumes.find((volume) => volume.name === name).secret;
    const data = secrets[secretName];
    if (optional && !data) return [];
    const mounted = items ?? Object.keys(data).map((key) => ({ key, path: key }));
    return mounted.map(({ key, path }) => [`${mountPath}/${path}`, data[key]]);
  });
  const settings = [
    ...envFrom.flatMap(({ configMapRef }) =>
      Object.entries(manifests.named("ConfigMap", configMapRef.name).data),
    ),
    ...env.map(({ name, value }) => [name, value]),
  ];
  const prepared = await prepareContainer({
    args,
    env: Object.fromEntries(settings),
    files: Object.fromEntries(files),
  });
  const url = (portName) => prepared.url(ports.find(({ name }) => name === portName).containerPort);
  return { ...prepared, url, workload, container, graceSeconds: spec.terminationGracePeriodSeconds };
}

test("schema validation notices a wrong type and a misspelt field", () => {
  const service = (port) => ({ apiVersion: "v1", kind: "Service", spec: { ports: [port] } });
  validateResource(service({ port: 80 }));
  expect(() => validateResource(service({ port: "eighty" }))).toThrow("/spec/ports/0/port");
  expect(() => validateResource(service({ port: 80, targtPort: 8080 }))).toThrow("targtPort");
});

test.for([
  ["api-and-dispatcher", ["api", "dispatcher"]],
  ["scheduler-enabled", ["serve"]],
])("the %s manifests are valid, and their pods deliver an event", async ([overlay, commands], context) => {
  const manifests = await render(context, overlay);
  for (const resource of manifests.resources) validateResource(resource);
  const deployments = manifests.ofKind("Deployment");
  const budgeted = manifests
    .ofKind("PodDisruptionBudget")
    .flatMap(({ spec }) => deployments.filter((each) => selects(spec.selector.matchLabels, each)));
  const scaled = manifests
    .ofKind("HorizontalPodAutoscaler")
    .map(({ spec }) => manifests.named("Deployment", spec.scaleTargetRef.name));
  expect(budgeted).toEqual(deployments);
  expect(scaled).toEqual(deployments);

  const server = await startTlsServer();
  onTestFinished(server.stop);
  const tls = "sslmode=verify-full&sslrootcert=/run/secrets/weave-database-tls/ca.pem";
  const secrets = {
    weave: { "database-url": `${server.urlOf("tls_only")}?${tls}`, "master-key": newMasterKey() },
    "weave-database-tls": { "ca.pem": readFileSync(server.files.authority, "utf8") },
  };
  const job = await podOf(manifests, manifests.named("Job", "weave-migrate"), secrets);
  expect(await job.run()).toMatchObject({ status: 0, stderr: "" });
  const pods = await Promise.all(deployments.map((deployment) => podOf(manifests, deployment, secrets)));
  expect(pods.flatMap(({ container }) => container.args)).toEqual(commands);
  const running = await Promise.all(pods.map((pod) => pod.start()));

  for (const { container, url, settings, graceSeconds } of pods) {
    for (const { httpGet } of [container.livenessProbe, container.readinessProbe]) {
      await eventually(async () => (await fetch(url(httpGet.port) + httpGet.path)).ok);
    }
    if (container.args[0] === "api") continue;
    const pauseSeconds = Number(container.lifecycle?.preStop.exec.command[1] ?? 0);
    expect(1000 * (graceSeconds - pauseSeconds)).toBeGreaterThan(settings.dispatch.shutdownGraceMs);
    expect(container.volumeMounts.some(({ mountPath }) => settings.secretRoot.endsWith(mountPath))).toBe(
      true,
    );
  }

  const endpoints = (name) => {
    const { selector, ports } = manifests.named("Service", name).spec;
    return pods.filter((pod) => selects(selector, pod.workload)).map((pod) => pod.url(ports[0].targetPort));
  };
  expect(endpoints("weave")).toHaveLength(1);
  await expectDelivery(pods[0], endpoints("weave")[0]);
  expect(endpoints("weave-metrics")).toHaveLength(pods.length);
  for (const url of endpoints("weave-metrics")) {
    expect(await (await fetch(`${url}/metrics`)).text()).toContain("weave_database_up 1");
  }
  for (const pod of running) expect(await pod.stop()).toBe(0);
});
