import { guarded, serve } from "../../http/serve.ts";
import { admitToLoop } from "../../services/auth/console.ts";
import {
  admitCaller,
  admitListener,
  admitRunCanceller,
  admitRunReader,
  admitRunWriter,
} from "../../services/auth/run-callers.ts";
import { listCollections, readCollection } from "./collections.ts";
import { cancelRun, confirmCall, retryRun, stopRun } from "./controls.ts";
import { listDeliveries, resendDelivery } from "./deliveries.ts";
import { resendCode, sendMessage } from "./messages.ts";
import { listRuns, readRun } from "./reading.ts";
import { search } from "./search.ts";
import { createSocket } from "./sockets.ts";
import { admitAndDraft, startRun } from "./start.ts";
import { readUsage } from "./usage.ts";

export const handler = serve<"runs">({
  startRun: guarded(admitAndDraft, startRun),
  listRuns: guarded(admitCaller, listRuns),
  readRun: guarded(admitRunReader, readRun),
  sendMessage: guarded(admitRunWriter, sendMessage),
  resendCode: guarded(admitRunWriter, resendCode),
  createSocket: guarded(admitListener, createSocket),
  confirmCall: guarded(admitRunWriter, confirmCall),
  retryRun: guarded(admitRunWriter, retryRun),
  stopRun: guarded(admitRunWriter, stopRun),
  cancelRun: guarded(admitRunCanceller, cancelRun),
  search: guarded(admitCaller, search),
  listCollections: guarded(admitCaller, listCollections),
  readCollection: guarded(admitCaller, readCollection),
  createChatSocket: guarded(admitListener, createSocket),
  startChat: guarded(admitAndDraft, startRun),
  listLoopRuns: guarded(admitCaller, listRuns),
  readLoopRun: guarded(admitRunReader, readRun),
  sendChatMessage: guarded(admitRunWriter, sendMessage),
  resendChatCode: guarded(admitRunWriter, resendCode),
  confirmChatCall: guarded(admitRunWriter, confirmCall),
  retryChat: guarded(admitRunWriter, retryRun),
  stopChat: guarded(admitRunWriter, stopRun),
  listDeliveries: guarded(admitToLoop, listDeliveries),
  resendDelivery: guarded(admitToLoop, resendDelivery),
  cancelLoopRun: guarded(admitRunCanceller, cancelRun),
  readUsage: guarded(admitToLoop, readUsage),
});
