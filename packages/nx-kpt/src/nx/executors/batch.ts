import type { ExecutorContext, TaskGraph } from '@nx/devkit';
import { type Command, type Request, type Start, runCommand } from '../../commands/command.ts';
import type { TaskStatus } from '../../commands/scheduler.ts';
import { Task } from '../../commands/task.ts';
import { idOf, workspaceOf } from './nx-run.ts';
import type { OptionsSchema, RawOptions } from './options.ts';
import { printsOutputOf } from './printed-output.ts';
import { type TaskSpec, rawOptionsOf, taskOf } from './task-spec.ts';

/** A command's request, with what only Nx knows. Without batching, it holds one task. */
export interface Batch<Options> extends Request<Options> {
  /** By a task's id, what the command line gave it, before any schema. */
  readonly overrides: ReadonlyMap<string, RawOptions>;
  readonly context: ExecutorContext;
}

/** It has no times, as those make Nx's report at the end of a run quadratic in a batch's size. */
export interface TaskResult {
  readonly task: string;
  readonly result: {
    readonly success: boolean;
    readonly status: TaskStatus;
    readonly terminalOutput: string;
  };
}

export interface Executors {
  readonly executor: (
    options: RawOptions,
    context: ExecutorContext,
  ) => Promise<{ success: boolean }>;
  readonly batchExecutor: (
    graph: TaskGraph,
    inputs: Record<string, RawOptions>,
    overrides: unknown,
    context: ExecutorContext,
  ) => AsyncGenerator<TaskResult>;
}

interface NxTask {
  readonly spec: TaskSpec;
  readonly options: RawOptions;
  readonly dependencies: readonly string[];
}

/** Makes both of the forms in which Nx calls an executor. */
export function defineExecutor<Options>(
  schema: OptionsSchema,
  start: Start<Options, Batch<Options>>,
): Executors {
  return {
    async executor(options, context) {
      const { projectName: project = '', targetName: target = '', configurationName } = context;
      const id = [project, target, configurationName].filter(Boolean).join(':');
      const spec = context.taskGraph?.tasks[id] ?? {
        id,
        target: { project, target },
        overrides: {},
      };
      let success = false;
      const requests = [{ spec, options, dependencies: [] }];
      // Without batching, a summary would only become part of the task's own output.
      for await (const { result } of runBatch(schema, start, requests, context, () => true)) {
        process.stdout.write(result.terminalOutput);
        success = result.success;
      }
      return { success };
    },

    batchExecutor(graph, inputs, _overrides, context) {
      const requests = Object.values(graph.tasks).map((spec) => ({
        spec,
        options: inputs[spec.id] ?? {},
        dependencies: graph.dependencies[spec.id]?.map(idOf) ?? [],
      }));
      return runBatch(schema, start, requests, context, printsOutputOf(context));
    },
  };
}

/** A command whose tasks first pass a check of how Nx has set them up. */
export function checking<Options>(
  command: Command<Options>,
  check: (task: Task<Options>) => Promise<void> | void,
): Command<Options> {
  return {
    ...command,
    async run(task) {
      await check(task);
      await command.run(task);
    },
  };
}

/** Nx orders nothing and skips nothing inside a batch, so `runCommand` does both. */
async function* runBatch<Options>(
  schema: OptionsSchema,
  start: Start<Options, Batch<Options>>,
  own: readonly NxTask[],
  context: ExecutorContext,
  isOutputPrinted: (id: string) => boolean,
): AsyncGenerator<TaskResult> {
  const ids = new Set(own.map(({ spec }) => spec.id));
  const workspace = workspaceOf(context, [...ids]);
  const elsewhere = Object.values<TaskSpec>(context.taskGraph?.tasks ?? {})
    .filter(({ id, target }) => target.target === own[0]?.spec.target.target && !ids.has(id))
    .filter(({ target }) => workspace.has(target.project));
  const tasks = own.map((it) =>
    taskOf<Options>(it.spec, it.options, schema, workspace, it.dependencies),
  );
  const planned = [
    ...tasks,
    ...elsewhere.map((spec) =>
      taskOf<Options>(spec, rawOptionsOf(spec, context), schema, workspace),
    ),
  ];
  const overrides = new Map(
    [...own.map(({ spec }) => spec), ...elsewhere].map((it) => [it.id, it.overrides]),
  );

  for await (const [task, status] of runCommand(start, {
    workspace,
    tasks,
    planned,
    overrides,
    context,
  })) {
    if (status === 'success' && !isOutputPrinted(task.id)) task.printSummary();
    const result = { success: status === 'success', status, terminalOutput: task.output() };
    yield { task: task.id, result };
  }
}
